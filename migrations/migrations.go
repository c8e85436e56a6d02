// Package migrations holds the SQL schema. One statement a file, since MySQL commits each by itself.
// Text is kept as bytes: the case of an id matters, and the default character set of a database must not.
package migrations

import "embed"

// Reports is the schema of the report views, in the folder "reports".
//
//go:embed reports/*.sql
var Reports embed.FS

// Log is the schema of the event log on MySQL, in the folder "log".
//
//go:embed log/*.sql
var Log embed.FS
