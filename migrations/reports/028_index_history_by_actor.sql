-- +goose Up
CREATE INDEX history_by_actor ON history (generation, tenant, actor, id);
