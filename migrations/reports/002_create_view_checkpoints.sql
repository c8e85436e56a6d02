-- +goose Up
CREATE TABLE view_checkpoints (
    name VARCHAR(64) COLLATE `binary` NOT NULL,
    generation INT NOT NULL,
    event_id VARCHAR(36) COLLATE `binary` NOT NULL,
    checkpoint LONGBLOB NOT NULL,
    PRIMARY KEY (name, generation)
);
