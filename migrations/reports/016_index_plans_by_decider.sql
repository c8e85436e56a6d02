-- +goose Up
CREATE INDEX plans_by_decider ON plans (generation, tenant, decided_by, id);
