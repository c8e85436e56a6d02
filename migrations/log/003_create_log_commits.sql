-- +goose Up
-- The history: packed events, of one kind of stream a row.
CREATE TABLE log_commits (
    number BIGINT NOT NULL,
    kind TINYINT NOT NULL,
    packed LONGBLOB NOT NULL,
    PRIMARY KEY (number),
    KEY log_commits_by_kind (kind, number)
) ENGINE = InnoDB;
