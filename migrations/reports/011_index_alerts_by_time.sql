-- +goose Up
CREATE INDEX alerts_by_time ON alerts (generation, tenant, started_ms, id);
