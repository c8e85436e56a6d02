-- +goose Up
CREATE TABLE history (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id VARCHAR(32) COLLATE `binary` NOT NULL,
    resource VARCHAR(32) COLLATE `binary` NOT NULL,
    resource_id VARCHAR(128) COLLATE `binary` NOT NULL,
    type VARCHAR(64) COLLATE `binary` NOT NULL,
    actor VARCHAR(128) COLLATE `binary` NOT NULL,
    recorded_ms BIGINT NOT NULL,
    packed LONGBLOB NOT NULL,
    PRIMARY KEY (generation, tenant, id)
);
