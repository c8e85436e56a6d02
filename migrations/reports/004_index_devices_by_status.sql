-- +goose Up
CREATE INDEX devices_by_status ON devices (generation, tenant, status, id);
