-- +goose Up
CREATE INDEX plan_versions_by_device_time ON plan_versions (generation, tenant, device_id, from_ms, until_ms);
