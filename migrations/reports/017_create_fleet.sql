-- +goose Up
CREATE TABLE fleet (
    generation INT NOT NULL,
    tenant VARCHAR(64) COLLATE `binary` NOT NULL,
    id INT NOT NULL,
    doc LONGBLOB NOT NULL,
    PRIMARY KEY (generation, tenant, id)
);
