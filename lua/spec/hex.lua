-- Vectors hold bytes in hexadecimal.
local hex = {}

function hex.decode(digits)
    return (digits:gsub("..", function(pair) return string.char(tonumber(pair, 16)) end))
end

function hex.encode(bytes)
    local pairs_of_digits = {}
    for i = 1, #bytes do
        pairs_of_digits[i] = string.format("%02x", bytes:byte(i))
    end
    return table.concat(pairs_of_digits)
end

return hex
