-- +goose Up
CREATE TABLE view_catalogs (
    name VARCHAR(64) COLLATE `binary` NOT NULL,
    live_number INT NOT NULL,
    live_version INT NOT NULL,
    next_number INT NOT NULL,
    next_version INT NOT NULL,
    PRIMARY KEY (name)
);
