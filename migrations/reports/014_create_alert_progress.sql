-- +goose Up
CREATE TABLE alert_progress (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id VARCHAR(96) COLLATE `binary` NOT NULL,
    revision BIGINT NOT NULL,
    fixes BIGINT NOT NULL,
    last_ms BIGINT NOT NULL,
    PRIMARY KEY (generation, tenant, id)
);
