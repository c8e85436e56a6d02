-- +goose Up
CREATE INDEX plans_by_pilot ON plans (generation, tenant, pilot_id, id);
