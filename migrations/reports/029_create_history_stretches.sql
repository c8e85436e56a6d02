-- +goose Up
CREATE TABLE history_stretches (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id BIGINT NOT NULL,
    recorded BIGINT NOT NULL,
    after_key VARCHAR(32) COLLATE `binary` NOT NULL,
    through_key VARCHAR(32) COLLATE `binary` NOT NULL,
    items BIGINT NOT NULL,
    PRIMARY KEY (generation, tenant, id, recorded)
);
