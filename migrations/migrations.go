// Package migrations holds the SQL schema. One statement a file, since MySQL commits each by itself.
// Ids compare as bytes, since their case matters.
package migrations

import "embed"

// Reports is the schema of the report views, in the folder "reports".
//
//go:embed reports/*.sql
var Reports embed.FS
