-- +goose Up
CREATE TABLE plans (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id VARCHAR(64) COLLATE `binary` NOT NULL,
    device_id VARCHAR(256) COLLATE `binary` NOT NULL,
    pilot_id VARCHAR(256) COLLATE `binary` NOT NULL,
    status VARCHAR(32) COLLATE `binary` NOT NULL,
    start_ms BIGINT NOT NULL,
    end_ms BIGINT NOT NULL,
    doc LONGBLOB NOT NULL,
    PRIMARY KEY (generation, tenant, id)
);
