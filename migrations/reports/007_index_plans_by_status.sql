-- +goose Up
CREATE INDEX plans_by_status ON plans (generation, tenant, status, id);
