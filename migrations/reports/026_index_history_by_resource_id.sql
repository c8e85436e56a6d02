-- +goose Up
CREATE INDEX history_by_resource_id ON history (generation, tenant, resource_id, id);
