-- +goose Up
CREATE TABLE view_checkpoints (
    name VARCHAR(64) COLLATE `binary` NOT NULL,
    generation INT NOT NULL,
    event_id VARCHAR(36) NOT NULL,
    checkpoint LONGTEXT NOT NULL,
    PRIMARY KEY (name, generation)
);
