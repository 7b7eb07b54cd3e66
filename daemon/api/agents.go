package api

func (s *server) addAgents() {}
