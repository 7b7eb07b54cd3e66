package api

func (s *server) addClients() {}
