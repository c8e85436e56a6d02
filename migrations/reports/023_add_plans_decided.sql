-- +goose Up
ALTER TABLE plans ADD COLUMN decided_ms BIGINT;
