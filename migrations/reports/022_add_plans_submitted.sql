-- +goose Up
ALTER TABLE plans ADD COLUMN submitted_ms BIGINT;
