-- +goose Up
CREATE TABLE fleet_hours (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id VARCHAR(64) COLLATE `binary` NOT NULL,
    start_ms BIGINT NOT NULL,
    doc LONGBLOB NOT NULL,
    PRIMARY KEY (generation, tenant, id, start_ms)
);
