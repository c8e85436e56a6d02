-- +goose Up
CREATE INDEX alerts_by_type ON alerts (generation, tenant, type, started_ms, id);
