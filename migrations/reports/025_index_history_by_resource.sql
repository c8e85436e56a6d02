-- +goose Up
CREATE INDEX history_by_resource ON history (generation, tenant, resource, id);
