// Package mysqldb opens MySQL and MariaDB databases, and keeps their schemas up to date.
package mysqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	mostConnections = 16
	// A lifetime lets the pool follow a failover.
	connectionLifetime = 5 * time.Minute
	// The pool gives up a connection well before the server does, at silenceLimit.
	connectionIdleTime = silenceLimit / 2
)

// Open connects to the database at mysql://user:password@host:port/database?parameters.
// The parameters are the driver's, such as tls=true, and tlsCAFile, which names a PEM file of the
// authorities to trust. No error shows the password.
//
// The server ends a session that is silent for five seconds, so a paused process loses its locks.
// A transaction must not idle for that long, and a connection must not be kept aside.
func Open(ctx context.Context, url string) (*sql.DB, error) {
	config, err := configOf(url)
	if err != nil {
		return nil, err
	}
	return connect(ctx, config)
}

func connect(ctx context.Context, config *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("MySQL at %s: %w", config.Addr, err)
	}
	db := sql.OpenDB(readCommitted{connector})
	db.SetMaxOpenConns(mostConnections)
	db.SetMaxIdleConns(mostConnections)
	db.SetConnMaxLifetime(connectionLifetime)
	db.SetConnMaxIdleTime(connectionIdleTime)

	ctx, cancel := context.WithTimeout(ctx, 2*config.Timeout)
	defer cancel()
	if err := db.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("connect to MySQL database %s at %s: %w", config.DBName, config.Addr, err), db.Close())
	}
	return db, nil
}

// readCommitted makes sessions that lock rows but not the gaps between them, so that writers of
// different rows cannot deadlock. It takes a statement, since the two servers name the variable differently.
type readCommitted struct{ driver.Connector }

func (c readCommitted) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
