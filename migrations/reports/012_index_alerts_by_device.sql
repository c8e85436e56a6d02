-- +goose Up
CREATE INDEX alerts_by_device ON alerts (generation, tenant, device_id, started_ms, id);
