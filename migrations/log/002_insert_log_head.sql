-- +goose Up
INSERT INTO log_head (id) VALUES (1);
