-- +goose Up
CREATE INDEX alerts_by_fence ON alerts (generation, tenant, fence_id, started_ms, id);
