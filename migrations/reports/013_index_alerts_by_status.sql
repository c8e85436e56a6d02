-- +goose Up
CREATE INDEX alerts_by_status ON alerts (generation, tenant, status, started_ms, id);
