package sheet

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"github.com/skyledger/skyledger/internal/document"
)

const (
	maxWorkbookBytes = 32 << 20
	maxSheets        = 100
	// maxOtherTags is for all but rows, cells and their text. Excelize keeps those others in memory, each many times its size.
	maxOtherTags = 500_000
)

// workbookSize is what decides the memory that excelize takes for a workbook.
type workbookSize struct {
	otherTags   int
	widestRow   int // in cells
	longestText int // of the shared strings, which any number of cells may repeat
}

// checkWorkbook refuses a file that would unfold hugely, or whose cells are damaged: excelize would stop there in silence.
func checkWorkbook(file []byte) error {
	parts, err := document.Unzip(file, "")
	if err != nil {
		return err
	}
	var size workbookSize
	for _, part := range parts {
		if !bytes.HasPrefix(part, []byte("<")) {
			continue
		}
		// Drawings are often not well formed, and are not read.
		if hasCells, err := size.add(part); errors.Is(err, document.ErrTooLarge) {
			return err
		} else if err != nil && hasCells {
			return fmt.Errorf("the workbook is damaged: %w", err)
		}
	}
	return nil
}

func (s *workbookSize) add(part []byte) (hasCells bool, err error) {
	in := document.XMLTokens(bytes.NewReader(part))
	cells, text, shared := 0, 0, false
	for {
		token, err := in.Token()
		if errors.Is(err, io.EOF) {
			return hasCells, nil
		} else if err != nil {
			return hasCells, err
		}
		switch token := token.(type) {
		case xml.CharData:
			if text += len(token); shared {
				s.longestText = max(s.longestText, text)
			}
		case xml.StartElement:
			switch name := token.Name.Local; {
			case name == "worksheet":
				hasCells = true
			case name == "row" && hasCells:
				cells = 0
			case name == "c" && hasCells:
				cells++
				s.widestRow = max(s.widestRow, cells)
			case name == "si":
				text, shared = 0, true
				s.otherTags++
			case name != "v" && name != "t" && name != "is" && name != "f":
				s.otherTags++
			}
		}
		if s.otherTags > maxOtherTags || s.widestRow > 1<<14 || s.widestRow*s.longestText > maxWorkbookBytes {
			return hasCells, fmt.Errorf("%w: the workbook has too many styles, texts or cells in a row; save the sheet as CSV UTF-8", document.ErrTooLarge)
		}
	}
}
