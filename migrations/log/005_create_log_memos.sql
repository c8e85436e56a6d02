-- +goose Up
CREATE TABLE log_memos (
    name VARBINARY(640) NOT NULL,
    value LONGBLOB NOT NULL,
    PRIMARY KEY (name)
) ENGINE = InnoDB;
