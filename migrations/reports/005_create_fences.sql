-- +goose Up
CREATE TABLE fences (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id VARCHAR(64) COLLATE `binary` NOT NULL,
    kind VARCHAR(32) COLLATE `binary` NOT NULL,
    status VARCHAR(32) COLLATE `binary` NOT NULL,
    doc LONGBLOB NOT NULL,
    PRIMARY KEY (generation, tenant, id)
);
