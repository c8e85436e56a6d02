-- +goose Up
-- The index by stream: the commit of each event in a run of revisions.
CREATE TABLE log_runs (
    stream VARBINARY(512) NOT NULL,
    last_revision BIGINT NOT NULL,
    commits VARBINARY(2048) NOT NULL,
    PRIMARY KEY (stream, last_revision)
) ENGINE = InnoDB;
