-- +goose Up
-- How many of a stream's events log_runs lists. Asked of log_runs itself, MariaDB may read every run.
CREATE TABLE log_streams (
    stream VARBINARY(512) NOT NULL,
    length BIGINT NOT NULL,
    PRIMARY KEY (stream)
) ENGINE = InnoDB;
