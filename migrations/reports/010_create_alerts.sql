-- +goose Up
CREATE TABLE alerts (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id VARCHAR(96) COLLATE `binary` NOT NULL,
    device_id VARCHAR(256) COLLATE `binary` NOT NULL,
    fence_id VARCHAR(256) COLLATE `binary` NOT NULL,
    type VARCHAR(32) COLLATE `binary` NOT NULL,
    severity VARCHAR(32) COLLATE `binary` NOT NULL,
    status VARCHAR(32) COLLATE `binary` NOT NULL,
    started_ms BIGINT NOT NULL,
    source_revision BIGINT NOT NULL,
    doc LONGBLOB NOT NULL,
    PRIMARY KEY (generation, tenant, id)
);
