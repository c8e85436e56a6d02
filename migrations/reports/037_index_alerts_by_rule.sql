-- +goose Up
CREATE INDEX alerts_by_rule ON alerts (generation, tenant, rule_id, started_ms, id);
