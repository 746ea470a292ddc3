package importer

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// checkSheet looks for what the library passes over in silence: XML that breaks off, and a formula that
// has never been worked out, as in a workbook that a program wrote and no spreadsheet has saved since.
func (w workbook) checkSheet(name string) error {
	part, err := w.openSheet(name)
	if err != nil {
		return fmt.Errorf("the sheet %q cannot be read: %w", name, err)
	}
	defer part.Close()
	var at, inside string
	var isText, hasFormula, hasValue bool
	for tokens := xml.NewDecoder(part); ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the sheet %q is damaged after the cell %s: %w", name, at, err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if inside = t.Name.Local; inside == "c" {
				at, isText, hasFormula, hasValue = attribute(t, "r"), attribute(t, "t") == "str", false, false
			}
			// Text may be empty.
			hasFormula, hasValue = hasFormula || inside == "f", hasValue || inside == "is" || inside == "v" && isText
		case xml.CharData:
			hasValue = hasValue || inside == "v"
		case xml.EndElement:
			if inside = ""; t.Name.Local == "c" && hasFormula && !hasValue {
				return fmt.Errorf("the formula in %s has no stored value; open the workbook in a spreadsheet, and save it", at)
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (w workbook) openSheet(name string) (fs.File, error) {
	var parts struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	listed, err := fs.ReadFile(w.parts, "xl/_rels/workbook.xml.rels")
	if err == nil {
		err = xml.Unmarshal(listed, &parts)
	}
	for _, sheet := range w.WorkBook.Sheets.Sheet {
		for _, part := range parts.Relationship {
			if sheet.Name != name || part.ID != sheet.ID {
				continue
			} else if fromTop, isAbsolute := strings.CutPrefix(part.Target, "/"); isAbsolute {
				return w.parts.Open(fromTop)
			}
			return w.parts.Open(path.Join("xl", part.Target))
		}
	}
	return nil, errors.Join(fs.ErrNotExist, err)
}
