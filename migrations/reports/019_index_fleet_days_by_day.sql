-- +goose Up
CREATE INDEX fleet_days_by_day ON fleet_days (generation, tenant, day, id);
