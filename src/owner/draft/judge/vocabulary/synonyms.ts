/**
 * Each line is a word of the vocabulary, then its abbreviations, irregular plurals and translations (Spanish,
 * Portuguese, French, Italian, German, Dutch, Nordic, Polish, Czech, Turkish, Indonesian, Russian), without accents.
 */
const LINES = `
  password passwd pwd pw pswd psw passw contrasena clave senha mdp
  password motdepasse kennwort wachtwoord losenord haslo heslo sifre parola sandi
  token jeton tok
  encrypted enc
  hash sha md bcrypt
  auth authentication
  email correo courriel epost eposta emailaddress eml mel
  phone tel telephone phn ph tlf tfno telno fone
  phone telefono telefone telefon telefoon rufnummer puhelin telepon cellphone
  mobile mob movil celular cellulare handy mobil mobiel portable gsm cellular komorka
  address addr adr addy adress adresse adres direccion domicilio
  address endereco morada indirizzo anschrift adresa alamat osoite
  street calle rua rue logradouro strasse straat gata ulica ulice sokak jalan avenue
  house haus huis
  postcode zipcode plz cep postleitzahl postnummer psc pocztowy pincode
  name nm nam nombre nome nom naam namn navn nazwa nazev nama bezeichnung libelle название наименование 名称
  firstname fname prenom vorname voornaam fornamn fornavn imie jmeno etunimi nombres
  surname lname mname lastname apellido sobrenome apelido cognome nachname familienname
  surname achternaam efternamn etternavn nazwisko prijmeni soyad soyadi sukunimi
  initial init
  username uname benutzername gebruikersnaam pseudo
  birth nacimiento nac nascimento nasc naissance nascita geb urodzenia narozeni dogum lahir
  birthdate bdate bday
  age edad idade eta leeftijd wiek umur возраст 年龄 年齢
  gender sexo sexe sesso genero geschlecht geslacht plec pohlavi cinsiyet kelamin gndr
  salutation anrede civility civilite aanhef
  nationality nacionalidad nacionalidade nationalite nazionalita nationaliteit
  ethnicity etnia ethnie raza raca etnicidad
  religion religiao religione konfession agama
  marital familienstand
  diagnosis diagnoses diag dx diagnostico diagnostic diagnose diagnosi
  disease enfermedad doenca maladie malattia ziekte
  allergy alergia allergie allergia
  medication med rx medicamento medicament medikament farmaco
  blood sangre sanguineo sanguin sanguigno blutgruppe
  weight peso poids gewicht
  salary salario sueldo salaire stipendio gehalt lohn salaris loon wynagrodzenie maas gaji
  card tarjeta cartao carte carta karte kaart
  account acc acct cuenta conta compte conto konto rekening
  bank banco banque banca
  passport pasaporte passaporte passeport passaporto reisepass paspoort paszport
  security seguridad securite secu sec
  fiscal fiscale
  license licence lic licencia permis patente fuhrerschein cnh
  document doc documento
  latitude latitud breitengrad
  longitude longitud langengrad
  coordinate coord latlng latlon latlong
  photo foto pic img
  note nota notiz notizen notitie uwagi observacion observaciones observacao observacoes 备注 備考
  comment comentario commentaire commento kommentar bemerkung opmerking remarque комментарий
  message msg mensaje mensagem messaggio nachricht bericht
  description desc descr descripcion descricao descrizione beschreibung omschrijving opis описание
  text txt texto texte testo
  argument arg
  referrer referer
  number no num nbr nr nro numero nummer numer номер
  code cd cod codigo codice kod kode код
  date dt fecha datum fec tarih tanggal дата 日期 时间
  time hora heure zeit ts
  year yr ano anno annee jahr jaar год
  month mes mois mese monat maand
  status stat statut estado stato situacao etat durum статус 状态
  type typ tipo soort tur тип 类型
  category cat categoria categorie kategorie kategoria kategori категория 分类
  amount amt importe monto montant importo betrag bedrag kwota tutar сумма 金额 金額
  value valor valeur valore wert waarde
  price precio preco prix prezzo preis prijs pris cena fiyat harga цена 价格 価格
  quantity qty cantidad quantidade quantite quantita menge anzahl aantal ilosc jumlah количество 数量
  count cnt
  percent pct
  minimum min
  maximum max
  average avg
  sequence seq
  abbreviation abbr abbrev
  currency ccy curr moneda moeda devise valuta wahrung waehrung waluta валюта
  country pais pays paese land kraj ulke negara страна 国家
  city ciudad cidade ville citta stadt ort stad plaats woonplaats miasto mesto sehir kota municipio город 城市
  province provincia bundesland prov
  language lang idioma langue lingua sprache taal
  timezone tz
  color colour cor couleur colore farbe kleur
  brand marca marque marke merk
  model modelo modele modello modell
  unit unidad unidade unite einheit
  title titulo titre titolo titel
  active activo ativo actif attivo aktiv actief
  person people persona pessoa personne personen persoon osoba
  child children
  alumnus alumni
  user usr usuario utilisateur utente benutzer nutzer gebruiker uzytkownik kullanici pengguna пользователи 用户
  customer cust cliente clienti kunde kunden klant klanten kund klient klienci musteri pelanggan клиенты клиент 客户 顧客
  employee emp empleado funcionario empregado employe salarie dipendente
  employee dipendenti mitarbeiter medewerker pracownik pracownicy сотрудники 员工
  patient paciente paziente pazienti patienten pacjent pasien пациенты 患者
  student stu estudiante alumno aluno etudiant eleve studente studenti schuler studenten
  teacher profesor professeur docente lehrer
  doctor medico medecin arzt
  member miembro socio membro membre mitglied mitglieder adherent
  contact contacto contato contatto kontakt ansprechpartner
  supplier proveedor fornecedor fournisseur fornitore lieferant leverancier
  manager mgr
  traveler traveller
  product prod producto produto produit prodotto prodotti produkt produkte producten produk urun товары товар 商品 产品
  article articulo artigo articolo articoli artikel
  company empresa entreprise societe azienda firma bedrijf
  organization org organisation
  department dept departamento departement abteilung afdeling
  store tienda loja magasin negozio filiale
  order pedido commande ordine ordini bestellung bestellungen bestelling auftrag заказы 订单
  invoice factura fatura facture fattura rechnung factuur
  session sesion sessao sessione sitzung
  index indices
  program programme
  repository repo
  center centre
  catalog catalogue
  neighborhood neighbourhood bairro barrio
`;

export const SYNONYMS: ReadonlyMap<string, string> = new Map(
  LINES.trim()
    .split("\n")
    .flatMap((line) => {
      const words = line.trim().split(" ");
      return words.map((word) => [word, words[0] as string] as const);
    }),
);
