-- +goose Up
CREATE INDEX history_by_type ON history (generation, tenant, type, id);
