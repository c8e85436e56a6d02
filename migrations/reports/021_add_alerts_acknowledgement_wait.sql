-- +goose Up
ALTER TABLE alerts ADD COLUMN acknowledgement_wait_ms BIGINT;
