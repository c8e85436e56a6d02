-- +goose Up
-- One row, which a writer locks for the length of its transaction.
CREATE TABLE log_head (
    id TINYINT NOT NULL,
    last_commit BIGINT NOT NULL DEFAULT 0,
    last_offset INT NOT NULL DEFAULT 0,
    last_event_id BINARY(16) NOT NULL DEFAULT '',
    last_commit_by_kind VARBINARY(512) NOT NULL DEFAULT '',
    indexed_commit BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (id)
) ENGINE = InnoDB;
