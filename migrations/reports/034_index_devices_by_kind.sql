-- +goose Up
CREATE INDEX devices_by_kind ON devices (generation, tenant, kind, id);
