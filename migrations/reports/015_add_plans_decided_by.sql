-- +goose Up
ALTER TABLE plans ADD COLUMN decided_by VARCHAR(256) COLLATE `binary` NOT NULL DEFAULT '';
