package eventlog

import "skewlab/internal/secret"

// Secrets returns a scrubber that knows the secrets in the application's settings and in its queries' SQL.
func (a *App) Secrets() *secret.Scrubber {
	s := &secret.Scrubber{}
	s.AddSettings(a.Settings)
	settings, descriptions := map[[2]string]bool{}, map[string]bool{} // most queries repeat them
	for _, query := range a.Queries {
		for key, value := range query.Settings {
			if !settings[[2]string{key, value}] {
				settings[[2]string{key, value}] = true
				s.AddSetting(key, value)
			}
		}
		if !descriptions[query.Description] {
			descriptions[query.Description] = true
			s.AddSQL(query.Description)
		}
	}
	return s
}
