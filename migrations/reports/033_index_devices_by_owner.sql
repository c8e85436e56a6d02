-- +goose Up
CREATE INDEX devices_by_owner ON devices (generation, tenant, owner_id, id);
