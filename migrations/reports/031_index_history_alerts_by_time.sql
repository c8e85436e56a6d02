-- +goose Up
CREATE INDEX history_alerts_by_time ON history_alerts (generation, tenant, scale, from_ms, until_ms, id);
