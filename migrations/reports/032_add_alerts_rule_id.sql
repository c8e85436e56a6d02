-- +goose Up
ALTER TABLE alerts ADD COLUMN rule_id VARCHAR(64) COLLATE `binary` NOT NULL DEFAULT '';
