package stack

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

var mysqlKind = kind{
	program: "servers/bin/mysqld",
	ports:   1,
	prepare: func(ctx context.Context, s *server) error {
		return prepareSQL(s, exec.CommandContext(ctx, s.program(), sqlStorageFlags(s, "--initialize-insecure")...))
	},
	commands: func(s *server) []*exec.Cmd {
		return []*exec.Cmd{exec.Command(s.program(), sqlServeFlags(s, "--mysqlx=OFF")...)}
	},
	ready: sqlGreets,
	url:   sqlURL,
	productEnv: func(s *server) []string {
		return []string{"SKYLEDGER_LOG=" + sqlURL(s) + "skyledger_log", "SKYLEDGER_MYSQL=" + sqlURL(s) + "skyledger"}
	},
}

var mariadbKind = kind{
	program: "mariadb/sbin/mariadbd",
	ports:   1,
	prepare: func(ctx context.Context, s *server) error {
		return prepareSQL(s, onMariaDB(s, exec.CommandContext(ctx, filepath.Join(mariadbHome(s), "bin/mariadb-install-db"),
			"--no-defaults", "--datadir="+s.path("data"), "--skip-test-db", "--skip-name-resolve", "--innodb-log-file-size=32M")))
	},
	commands: func(s *server) []*exec.Cmd {
		return []*exec.Cmd{onMariaDB(s, exec.Command(s.program(), sqlServeFlags(s, "--innodb-log-file-size=32M")...))}
	},
	ready: sqlGreets,
	url:   sqlURL,
}

// sqlSetup runs at every start. Each statement must be on one line.
const sqlSetup = `CREATE USER IF NOT EXISTS '%[1]s'@'%[2]s' IDENTIFIED BY '%[3]s';
GRANT ALL ON *.* TO '%[1]s'@'%[2]s' WITH GRANT OPTION;
CREATE DATABASE IF NOT EXISTS skyledger;
CREATE DATABASE IF NOT EXISTS skyledger_log;
`

func prepareSQL(s *server, initialize *exec.Cmd) error {
	if err := runToEnd(initialize); err != nil {
		return err
	}
	return s.write("setup.sql", fmt.Sprintf(sqlSetup, account, loopback, s.Password))
}

func sqlStorageFlags(s *server, more ...string) []string {
	flags := []string{"--no-defaults", "--datadir=" + s.path("data"), "--skip-log-bin", "--performance-schema=OFF"}
	if os.Getuid() == 0 {
		flags = append(flags, "--user=root") // or it refuses to run
	}
	return slices.Concat(flags, s.unlessBenchmark("--innodb-buffer-pool-size=64M"), more)
}

func sqlServeFlags(s *server, more ...string) []string {
	return append(sqlStorageFlags(s, more...),
		"--bind-address="+loopback, "--port="+s.Ports[0], "--skip-name-resolve",
		"--socket=mysql.sock", // in the data folder, whose full path may be too long for a socket
		"--max-connections=1000", "--init-file="+s.path("setup.sql"))
}

func sqlURL(s *server) string {
	return fmt.Sprintf("mysql://%s:%s@%s/", account, s.Password, s.addr(0))
}

// sqlGreets is needed because the port opens before the setup has run.
func sqlGreets(ctx context.Context, s *server) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.addr(0))
	if err != nil {
		return false
	}
	if err = conn.SetDeadline(time.Now().Add(probeTimeout)); err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	return conn.Close() == nil && err == nil
}

func mariadbHome(s *server) string { return filepath.Join(s.Tools, "mariadb") }

// onMariaDB tells a program where its unpacked files are.
func onMariaDB(s *server, cmd *exec.Cmd) *exec.Cmd {
	cmd.Args = append(cmd.Args, "--basedir="+mariadbHome(s))
	cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+filepath.Join(mariadbHome(s), "lib"))
	return cmd
}
