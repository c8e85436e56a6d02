-- +goose Up
CREATE INDEX plans_by_device ON plans (generation, tenant, device_id, id);
