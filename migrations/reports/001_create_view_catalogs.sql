-- +goose Up
CREATE TABLE view_catalogs (
    name VARCHAR(64) COLLATE `binary` NOT NULL,
    catalog VARCHAR(1024) COLLATE `binary` NOT NULL,
    PRIMARY KEY (name)
);
