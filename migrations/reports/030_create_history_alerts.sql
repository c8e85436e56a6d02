-- +goose Up
CREATE TABLE history_alerts (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id VARCHAR(96) COLLATE `binary` NOT NULL,
    scale INT NOT NULL,
    from_ms BIGINT NOT NULL,
    until_ms BIGINT NOT NULL,
    PRIMARY KEY (generation, tenant, id)
);
